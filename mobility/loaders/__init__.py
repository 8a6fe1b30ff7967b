"""Files to rows. Whatever the format, the pipeline receives the chunks described in `mobility.rows`."""

from mobility.loaders.inputs import open_inputs
from mobility.loaders.plain import read_table

__all__ = ["open_inputs", "read_table"]
