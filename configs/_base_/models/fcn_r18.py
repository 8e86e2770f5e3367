_base_ = "dilated_r18.py"
model = dict(decode_head=dict(type="FCNHead", num_convs=2, concat_input=True))
