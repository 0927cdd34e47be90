//! Certificates in, bytes out: reading, truststores, issuing and rotation.

pub mod rotation;
