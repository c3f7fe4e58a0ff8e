const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

function start() {
  const command = vscode.workspace.getConfiguration("cave-git").get("path");
  // Every file is sent, because any may have lines that claims cite.
  const documentSelector = [{ scheme: "file" }, { scheme: "untitled", language: "cave" }];
  client = new LanguageClient("cave-git", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
}

exports.activate = (context) => {
  if (vscode.workspace.isTrusted) return start();
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(start));
};

exports.deactivate = () => client?.stop();
