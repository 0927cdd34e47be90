//! The controllers of the killick operator.
