# What every network here shares. UNet needs sizes that 16 divides, so all get the same padding.
model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        size_divisor=16,
        test_cfg=dict(size_divisor=16),
    ),
    decode_head=dict(num_classes=3, norm_cfg=dict(type="BN"), loss_decode=dict(type="PixelCrossEntropyLoss")),
    train_cfg=dict(),
    test_cfg=dict(mode="whole"),
)
