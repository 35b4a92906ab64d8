//! The built programs, used as a person or a script would use them.

mod bad_input;
mod formats;
mod learning;
mod models;
mod program;
mod recovery;
mod runs;
mod tools;
mod workers;
