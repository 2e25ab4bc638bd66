//! Parses PTX text into a syntax tree and kernel signatures.
