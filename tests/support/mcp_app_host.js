// The least that a host does to show an MCP App, with the official bridge.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

window.show = async (html, result) => {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox = "allow-scripts";
  const bridge = new AppBridge(null, { name: "test", version: "1" }, {}, { hostContext: { theme: "dark" } });
  bridge.onsizechange = ({ height }) => { frame.height = height; };
  const ready = new Promise((resolve) => { bridge.oninitialized = resolve; });
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await ready;
  await bridge.sendToolResult(result);
  await bridge.teardownResource({});
};
