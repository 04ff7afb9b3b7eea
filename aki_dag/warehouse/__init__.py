"""SQL files, their graph and lineage, and the Parquet files that hold their results."""
