//! A user's own code on the tensor cores, which is compiled with this program.

mod epilogues;
mod fragments;
