//! Streams, with their index and pointer.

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

/// Each stream is a name, the status in its file and the status in the index. An empty status
/// leaves the file or the row out.
pub fn repository(current: &str, streams: &[(&str, &str, &str)]) -> Sandbox {
    let repo = Sandbox::new();
    let mut index = "| Path | Status | Updated | Goal |\n|---|---|---|---|\n".to_owned();
    for (name, own, listed) in streams {
        if !own.is_empty() {
            repo.write(&path(name), text(name, own));
        }
        if !listed.is_empty() {
            index += &format!(
                "| `{}` | `{listed}` | `2026-01-05 09:00` | `Part {name}` |\n",
                path(name)
            );
        }
    }
    repo.write("docs/handoffs/INDEX.md", index);
    repo.write("docs/handoffs/CURRENT", path(current) + "\n");
    repo.commit("Hand off");
    repo
}
