"""The usual names of collections."""

import enum


class GraphKeys(enum.StrEnum):
    """Any other name works too. The server fills the first three by itself."""

    VARIABLES = enum.auto()
    TRAINABLE_VARIABLES = enum.auto()
    OPTIMIZER_VARIABLES = enum.auto()
    GLOBAL_STEP = enum.auto()
    LOCAL_VARIABLES = enum.auto()
    METRIC_VARIABLES = enum.auto()
    MODEL_VARIABLES = enum.auto()
    MOVING_AVERAGE_VARIABLES = enum.auto()
    CONCATENATED_VARIABLES = enum.auto()
    TRAINABLE_RESOURCE_VARIABLES = enum.auto()
    RESOURCES = enum.auto()
    LOCAL_RESOURCES = enum.auto()
    WEIGHTS = enum.auto()
    BIASES = enum.auto()
    ACTIVATIONS = enum.auto()
    LOSSES = enum.auto()
    REGULARIZATION_LOSSES = enum.auto()
    UPDATE_OPS = enum.auto()
    EVAL_STEP = enum.auto()
    INIT_OP = enum.auto()
    LOCAL_INIT_OP = enum.auto()
    READY_OP = enum.auto()
    READY_FOR_LOCAL_INIT_OP = enum.auto()
    TABLE_INITIALIZER = enum.auto()
    ASSET_FILEPATHS = enum.auto()
    SAVERS = enum.auto()
    SAVEABLE_OBJECTS = enum.auto()
    QUEUE_RUNNERS = enum.auto()
    SUMMARIES = enum.auto()
    SUMMARY_OP = enum.auto()
    COND_CONTEXT = enum.auto()
    WHILE_CONTEXT = enum.auto()
    SUMMARY_V2 = "_SUMMARY_V2"
