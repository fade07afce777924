// Runs inside a page. It shows what the extension sends, and reports the number of what was clicked.

export interface PageContent {
  /** HTML from the server, which has already escaped the handoff's text. */
  body: string;
  tooltips: string[];
  buttons: string[];
  notice: string;
  /** Whether this is a new page, and not an update of the one that is being read. */
  isNew: boolean;
}

export interface PageEvent {
  kind: "ready" | "link" | "button";
  index: number;
}

declare function acquireVsCodeApi(): { postMessage: (event: PageEvent) => void };

const extension = acquireVsCodeApi();
const [toolbar, notice, main] = [
  document.createElement("nav"),
  document.createElement("aside"),
  document.createElement("main"),
];
notice.role = "status";
document.body.append(toolbar, notice, main);

function toButton(title: string, index: number): HTMLElement {
  const button = Object.assign(document.createElement("button"), { textContent: title });
  button.addEventListener("click", () => {
    extension.postMessage({ kind: "button", index });
  });
  return button;
}

function follow({ target }: Event): void {
  const link = target instanceof Element ? target.closest<HTMLElement>("a[data-link]") : null;
  if (link) {
    extension.postMessage({ kind: "link", index: Number(link.dataset.link) });
  }
}

window.addEventListener("message", ({ data }: MessageEvent<PageContent>) => {
  toolbar.replaceChildren(...data.buttons.map(toButton));
  notice.textContent = data.notice;
  main.innerHTML = data.body;
  for (const link of Array.from(main.querySelectorAll<HTMLElement>("a[data-link]"))) {
    link.title = data.tooltips[Number(link.dataset.link)] ?? "";
  }
  if (data.isNew) {
    window.scrollTo(0, 0);
  }
});
main.addEventListener("click", (event) => {
  // Selecting text also ends in a click.
  if (window.getSelection()?.isCollapsed !== false) {
    follow(event);
  }
});
main.addEventListener("keydown", (event) => {
  if (event.key === "Enter") {
    follow(event);
  }
});
extension.postMessage({ kind: "ready", index: 0 });
