"""Each block against its paper's equations, written out with numpy and scipy."""

import numpy as np
import pytest
import torch
from scipy import signal
from scipy.special import expit, softmax
from torch import nn

from mmseg_marine.models.blocks import ASPP, BHD, GCSA, PSA


def array(tensor):
    return tensor.detach().numpy()


def convolve(x, layer, dilation=1, groups=1):
    weight = array(layer.weight)
    kernels = np.zeros((*weight.shape[:2], *[(weight.shape[2] - 1) * dilation + 1] * 2))
    kernels[..., ::dilation, ::dilation] = weight
    inputs = np.pad(x, [(0, 0), *[(kernels.shape[2] // 2,) * 2] * 2]).reshape(
        groups, len(x) // groups, x.shape[1] + kernels.shape[2] - 1, -1
    )
    return np.stack(
        [signal.correlate(inputs[i * groups // len(kernels)], k, "valid")[0] for i, k in enumerate(kernels)]
    )


def normalise(x, bn):
    mean, variance, scale, shift = (
        array(t)[:, None, None] for t in (bn.running_mean, bn.running_var, bn.weight, bn.bias)
    )
    return (x - mean) / np.sqrt(variance + bn.eps) * scale + shift


def stage(x, module, **options):
    return normalise(convolve(x, module.conv, **options), module.bn).clip(0)


def dense(x, layer):
    return x @ array(layer.weight).reshape(len(layer.weight), -1).T + array(layer.bias)


def run(block, channels):
    for module in block.modules():
        if isinstance(module, nn.BatchNorm2d):
            for tensor in (module.running_mean, module.running_var, module.weight, module.bias):
                nn.init.uniform_(tensor, 0.2, 1)
    x = torch.randn(1, channels, 21, 23, dtype=torch.float64)
    return array(x[0]), array(block.double().eval()(x)[0])


@pytest.mark.parametrize(("group_width", "groups"), [(None, 1), (8, 2)])
def test_gcsa_follows_equations_1_to_3(group_width, groups):
    block = GCSA(16, group_width)
    x, output = run(block, 16)
    gate = expit(dense(dense(x.T, block.channel_gate[0]).clip(0), block.channel_gate[2])).T
    shuffled = (gate * x)[[0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]]
    first, second = block.spatial_gate
    hidden = stage(shuffled, first, groups=groups)
    assert len(hidden) == 4 and first.conv.kernel_size == second.conv.kernel_size == (7, 7)
    np.testing.assert_allclose(
        output, expit(normalise(convolve(hidden, second.conv, groups=groups), second.bn)) * shuffled
    )


def test_aspp_has_the_five_branches():
    block = ASPP(4, 2)
    for branch in block.branches:
        nn.init.normal_(branch.conv.weight)
    x, output = run(block, 4)
    local = [stage(x, branch, dilation=rate) for branch, rate in zip(block.branches, (1, 6, 12, 18))]
    pooled = np.broadcast_to(dense(x.mean((1, 2)), block.pooled.conv).clip(0)[:, None, None], local[0].shape)
    np.testing.assert_allclose(output, np.concatenate([*local, pooled]), atol=1e-9)


def test_aspp_taps_that_no_crop_has_trained_add_nothing():
    block, x = ASPP(4, 2).eval(), torch.randn(1, 4, 40, 40)
    torch.testing.assert_close(block(x)[:, :8, :5, :5], block(x[..., :5, :5])[:, :8])


def test_bhd_follows_equation_3():
    block = BHD(3, 4)
    x, output = run(block, 3)
    l1 = stage(x, block.convs[0])
    l2 = stage(l1, block.convs[1], dilation=2)
    l3 = stage(l2, block.convs[2], dilation=5)
    np.testing.assert_allclose(output, l1 + (l1 + l2 + l3) / 3, atol=1e-9)


@pytest.mark.parametrize(("channels", "groups"), [(128, (2, 4, 8, 16)), (16, (2, 4, 4, 4))])
def test_psa_follows_equations_4_to_14(channels, groups):
    block = PSA(channels)
    x, output = run(block, channels)
    assert [conv.kernel_size[0] for conv in block.convs] == [3, 5, 7, 9]
    assert block.excite[0].out_features == max(channels // 4 // 16, 1)
    features = np.stack([convolve(part, conv, groups=g) for part, conv, g in zip(np.split(x, 4), block.convs, groups)])
    weights = expit(dense(dense(features.mean((2, 3)), block.excite[0]).clip(0), block.excite[2]))
    np.testing.assert_allclose(output, np.concatenate(features * softmax(weights, axis=0)[..., None, None]), atol=1e-9)
