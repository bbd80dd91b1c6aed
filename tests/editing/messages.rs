//! No message makes the server panic, or stop answering.

use serde_json::json;

use super::editor::Editor;
use super::{SHOP, service};
use crate::support::User;
use crate::support::fuzzing::{edit_json, edit_json_text, rounds};

const REQUESTS: &str = "textDocument/completion textDocument/hover textDocument/definition \
    textDocument/references textDocument/prepareRename textDocument/rename textDocument/codeAction \
    textDocument/documentSymbol workspace/symbol initialize";

#[test]
fn edited_messages_are_answered() {
    let (user, text) = (User::new(), service("      properties: {name: \"🛒\", adress: {}}\n"));
    user.write("shop/profile.yaml", SHOP).write("main.yaml", &text);
    let mut editor = Editor::start_in(&user, &user.path(""), &["--offline"]);
    for mut random in rounds(300) {
        let (file, text) =
            random.choice([("main.yaml", &*text), ("shop/profile.yaml", SHOP)]).unwrap();
        editor.set(file, text);
        let [start, end] = [(); 2].map(|()| {
            editor.at(file, text.floor_char_boundary(random.usize(..text.len())))["position"].take()
        });
        let (uri, range) = (editor.uri(file), json!({"start": start, "end": end}));
        let document = json!({"uri": uri, "version": 1, "text": text});
        let folders = json!([{"uri": editor.uri("shop")}]);
        let (method, params) = random.choice([
            ("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"range": range, "text": "é: ["}]})),
            ("textDocument/didOpen", json!({"textDocument": document})),
            ("textDocument/didSave", json!({"textDocument": document})),
            ("textDocument/didClose", json!({"textDocument": document})),
            ("workspace/didChangeWorkspaceFolders", json!({"event": {"added": folders, "removed": folders}})),
        ]).unwrap();
        editor.notify(method, edit_json(&params, &mut random));
        let method = random.choice(Vec::from_iter(REQUESTS.split(' '))).unwrap();
        let params = json!({
            "textDocument": {"uri": uri}, "position": start, "range": range, "newName": "New", "query": "web",
            "context": {"includeDeclaration": true},
        });
        let whole = json!({"id": "odd", "method": method, "params": params});
        editor.send_bytes(edit_json_text(&whole, &mut random).as_bytes());
        editor.try_request(method, edit_json(&params, &mut random));
        // The next round opens it again, whatever became of it.
        editor.texts.remove(file);
    }
    editor.finish(&user);
}
