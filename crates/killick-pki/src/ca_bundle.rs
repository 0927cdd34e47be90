//! Validation of the `caBundle` of webhook configurations, CRDs and APIServices.
