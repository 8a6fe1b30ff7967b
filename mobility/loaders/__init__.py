"""Files to rows. Whatever the format, the pipeline receives the chunks described in `mobility.rows`."""

from mobility.loaders.folders import input_paths
from mobility.loaders.inputs import open_inputs
from mobility.loaders.plain import column_names, read_table

__all__ = ["column_names", "input_paths", "open_inputs", "read_table"]
