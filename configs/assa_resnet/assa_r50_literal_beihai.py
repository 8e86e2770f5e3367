# The paper's text taken literally: dense 7×7 convolutions, and the customary width for the ASPP branches.
_base_ = "assa_r50_beihai.py"
model = dict(neck=dict(gcsa_group_width=None, aspp_channels=256), decode_head=dict(channels=128))
