_base_ = "dilated_r50.py"
model = dict(decode_head=dict(type="FCNHead", num_convs=2, concat_input=True))
