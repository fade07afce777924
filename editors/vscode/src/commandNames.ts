// The commands that the server's advice names, instead of those of the terminal.

const COMMANDS = [
  { words: "archive --finished", id: "archiveFinished", title: "Archive All Finished Work" },
  { words: "check --fix", id: "fixAll", title: "Apply Every Safe Fix" },
  { words: "generate --format", id: "generateInFormat", title: "Generate in Another Format" },
  { words: "take-over", id: "takeOver", title: "Take Over" },
  { words: "advance", id: "advance", title: "Advance" },
  { words: "branch", id: "branch", title: "Start a Phase Branch" },
  { words: "brief", id: "brief", title: "Show the Briefing" },
  { words: "check", id: "list", title: "List" },
  { words: "close", id: "close", title: "Close the Session" },
  { words: "finish", id: "finish", title: "Finish the Work" },
  { words: "generate", id: "generate", title: "Generate" },
  { words: "init", id: "init", title: "Set Up a Coding Agent" },
  { words: "list", id: "list", title: "List" },
  { words: "migrate", id: "migrate", title: "Migrate the Phase State" },
  { words: "note", id: "note", title: "Add a Note" },
  { words: "session", id: "session", title: "Show the Agent's Session" },
  { words: "split", id: "split", title: "Split" },
];

export const COMMAND_NAMES = Object.fromEntries(COMMANDS.map(({ words, title }) => [words, `Handoff: ${title}`]));

/** Returns the commands that a message advises, so that each can be a button. */
export function advisedCommands(message: string): { title: string; command: string }[] {
  const advised = COMMANDS.filter(({ title }) => message.includes(`\`Handoff: ${title}\``));
  return advised.map(({ id, title }) => ({ title, command: `handoff.${id}` }));
}
