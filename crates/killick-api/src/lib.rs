//! The Kubernetes kinds of killick, with their conditions, labels and annotations.
