mod edit;
mod model;
mod text;

fn main() {}
