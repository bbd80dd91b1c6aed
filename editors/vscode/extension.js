// Starts `toscapkg lsp` for YAML files. The server itself tells which of them are TOSCA.
const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {import("vscode-languageclient/node").LanguageClient | undefined} */
let client;

exports.activate = async function () {
  const settings = workspace.getConfiguration("toscapkg");
  const server = {
    command: settings.get("path", "toscapkg"),
    args: ["lsp", ...settings.get("arguments", /** @type {string[]} */ ([]))],
  };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "yaml" }));
  client = new LanguageClient("toscapkg", "toscapkg", server, { documentSelector });
  await client.start();
};

exports.deactivate = async function () {
  await client?.stop();
};
