//! A crowd across time and content: snapshots, and models that come, go and change under it.

mod lenient;
mod models;
mod reload;
mod snapshots;
