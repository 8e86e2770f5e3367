# mmengine allows custom_imports in only one base config, so it is set here and nowhere else.
custom_imports = dict(imports=["mmseg_marine"])
default_scope = "mmseg"

randomness = dict(seed=0)
env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0),
    dist_cfg=dict(backend="nccl"),
)

default_hooks = dict(
    timer=dict(type="IterTimerHook"),
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    param_scheduler=dict(type="ParamSchedulerHook"),
    checkpoint=dict(
        type="SafeCheckpointHook", by_epoch=False, interval=500, max_keep_ckpts=1, save_best="mIoU", rule="greater"
    ),
    sampler_seed=dict(type="DistSamplerSeedHook"),
    visualization=dict(type="SegVisualizationHook"),
    backbone_weights=dict(type="BackboneWeightsHook"),
    checkpoint_fit=dict(type="CheckpointFitHook"),
    finite_loss=dict(type="FiniteLossHook"),
    single_sample_norm=dict(type="SingleSampleNormHook"),
    progress_picture=dict(type="ProgressPictureHook"),
)
visualizer = dict(type="SegLocalVisualizer", vis_backends=[dict(type="LocalVisBackend")], name="visualizer")
log_processor = dict(by_epoch=False)
log_level = "INFO"
load_from = None
resume = False

val_cfg = dict(type="ValLoop")
test_cfg = dict(type="TestLoop")
val_evaluator = dict(type="MarineMetric")
test_evaluator = dict(type="MarineMetric")
tta_model = dict(type="SegTTAModel")
