// The least that a client does to show A2UI with the official renderer.
import { basicCatalog, Context } from "@a2ui/lit/v0_9";
import { renderMarkdown } from "@a2ui/markdown-it";
import { MessageProcessor } from "@a2ui/web_core/v0_9";
import { ContextProvider } from "@lit/context";

window.actions = [];
const processor = new MessageProcessor([basicCatalog], (action) => window.actions.push(action));
new ContextProvider(document.body, { context: Context.markdown, initialValue: renderMarkdown });
processor.onSurfaceCreated((surface) => {
  surface.onError.subscribe((error) => { throw new Error(JSON.stringify(error)); });
  document.body.replaceChildren(Object.assign(document.createElement("a2ui-surface"), { surface }));
});
window.receive = (messages) => processor.processMessages(messages);
