//! Builds stream handoffs, with their index and pointer file.

use super::sandbox::Sandbox;

pub fn path(name: &str) -> String {
    format!("docs/handoffs/{name}.md")
}

pub fn text(name: &str, status: &str) -> String {
    format!(
        "---\nstatus: {status}\ncreated_at: 2026-01-05 09:00\nupdated_at: 2026-01-05 09:00\n\
         taken_over_at:\nsource_handoff:\n---\n\n# Session Handoff\n\n**Branch**: main\n\n\
         ## Goal\n\nFinish part {name}. It matters.\n\n\
         ## Files Changed\n\n| File | Change |\n|------|--------|\n\n---\n\n\
         ## Decisions Made\n\n- Keep it small.\n\n\
         ## Current State\n\nHalf done.\n\n\
         ## Next Steps\n\n1. [x] Start {name}.\n2. [ ] Test {name}.\n3. [ ] Ship {name}.\n\n\
         ## Context for the Next Session\n\nNone\n"
    )
}

/// Returns a repository whose pointer names `current`. Each stream is given as its name, the status
/// in its file and the status in the index. An empty status omits the file or the row.
pub fn repository(current: &str, streams: &[(&str, &str, &str)]) -> Sandbox {
    let repo = Sandbox::new();
    let mut index = "| Path | Status | Updated | Goal |\n|---|---|---|---|\n".to_owned();
    for (name, file_status, index_status) in streams {
        if !file_status.is_empty() {
            repo.write(&path(name), text(name, file_status));
        }
        if !index_status.is_empty() {
            index += &format!(
                "| `{}` | `{index_status}` | `2026-01-05 09:00` | `Part {name}` |\n",
                path(name)
            );
        }
    }
    repo.write("docs/handoffs/INDEX.md", index);
    repo.write("docs/handoffs/CURRENT", path(current) + "\n");
    repo.commit("Hand off");
    repo
}
