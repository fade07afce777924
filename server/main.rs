mod edit;
mod model;
mod reading;
mod repo;
mod text;

fn main() {}
