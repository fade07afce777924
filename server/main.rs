mod edit;
mod evidence;
mod model;
mod reading;
mod repo;
mod text;
mod workspace;

fn main() {}
