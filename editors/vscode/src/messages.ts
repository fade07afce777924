/** Breaks links in a handoff's text, because notifications and prompts make `[words](command:...)` clickable. */
export function breakLinks(text: string): string {
  return text.replaceAll("](", "] (");
}
