/** A notification or a prompt makes a link of `[words](command:...)`, and a handoff's words may be in it. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "] (");
}
