//! Seeded runs of the ledger against a model of the cluster.
