mod edit;
mod model;
mod reading;
mod text;

fn main() {}
