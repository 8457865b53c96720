// Reads {command, args} or {url, headers}, and calls: [[tool, arguments], ...] as JSON on stdin.
// Prints the server's tools and each call's result.
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { command, args, url, headers, calls } = JSON.parse(await text(process.stdin));
const client = new Client({ name: "remembrancer-tests", version: "1" });
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
    : new StdioClientTransport({ command, args, env: process.env }),
);

const { tools } = await client.listTools();
const results = [];
for (const [name, values] of calls) {
  // "$3" stands for the id that the call at that place returned.
  const id = /^\$\d+$/.test(values.id) ? results[values.id.slice(1)].structuredContent.data.id : values.id;
  results.push(await client.callTool({ name, arguments: { ...values, id } }));
}
await client.close();
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
