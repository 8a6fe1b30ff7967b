"""`mobility cluster`: the K-means family on any table."""

from mobility.table_clustering.rows import TableClusters, cluster, explain_clusters

__all__ = ["TableClusters", "cluster", "explain_clusters"]
