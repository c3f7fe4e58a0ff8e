const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

async function start(context) {
  const command = vscode.workspace.getConfiguration("cave-git").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "cave" }));
  client = new LanguageClient("cave-git", { command, args: ["lsp"] }, { documentSelector });
  await client.start();
  context.subscriptions.push(
    vscode.languages.registerCodeLensProvider({ scheme: "file" }, { provideCodeLenses }),
  );
}

// Any file may have lines that claims cite. It is sent for this one request: in the client's
// selector, it would make us a rival of its own language's formatter and colours.
async function provideCodeLenses(document) {
  if (document.languageId === "cave") return [];
  const opened = client.code2ProtocolConverter.asOpenTextDocumentParams(document);
  const named = { textDocument: { uri: opened.textDocument.uri } };
  const [, lenses] = await Promise.all([
    client.sendNotification("textDocument/didOpen", opened),
    client.sendRequest("textDocument/codeLens", named),
    client.sendNotification("textDocument/didClose", named),
  ]);
  return client.protocol2CodeConverter.asCodeLenses(lenses);
}

exports.activate = (context) => {
  if (vscode.workspace.isTrusted) return start(context);
  context.subscriptions.push(vscode.workspace.onDidGrantWorkspaceTrust(() => start(context)));
};

exports.deactivate = () => client?.stop();
