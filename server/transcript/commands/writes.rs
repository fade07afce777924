//! Finds the files that a command line writes with a redirection, `tee` or `sed -i`. What a script
//! or a formatter writes cannot be seen.

use super::{purpose::unwrap, shell::SimpleCommand};
use crate::text::regex;

pub fn written_files(commands: &[SimpleCommand]) -> Vec<String> {
    let (mut files, mut folder) = (Vec::new(), String::new());
    for command in commands {
        let (program, arguments) = unwrap(&command.words);
        let mut operands =
            arguments.iter().filter(|word| !word.is_empty() && !word.starts_with('-'));
        let is_in_place =
            || arguments.iter().any(|it| regex!(r"^-[0pE]*i|^--in-place").is_match(it));
        let written: Vec<_> = match program.as_str() {
            "cd" => {
                folder = operands.next().map_or("~/".to_owned(), |it| join(&folder, it) + "/");
                continue;
            }
            "cat" | "echo" | "printf" => command.outputs.iter().collect(),
            "tee" if matches!(commands[0].words[0].as_str(), "tee" | "echo" | "printf" | "cat") => {
                operands.collect()
            }
            "sed" | "perl" if is_in_place() => {
                operands.skip(1).filter(|it| is_file_name(it)).collect()
            }
            _ => continue,
        };
        let paths = written.into_iter().map(|path| join(&folder, path));
        files.extend(
            paths.filter(|path| !path.contains(['$', '*', '`']) && !path.starts_with("/dev/")),
        );
    }
    files
}

fn join(folder: &str, path: &str) -> String {
    if path.starts_with(['/', '~']) { path.to_owned() } else { format!("{folder}{path}") }
}

/// Tells a path from a further expression of `sed`.
fn is_file_name(word: &str) -> bool {
    regex!(r"^[\w./~@-]+\.\w+$").is_match(word)
}
