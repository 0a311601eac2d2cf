//! The plugin generator.

use appset_template::Dialect::{self, Simple};
use serde_json::{Value, json};

use crate::mock::{Mock, ok, reply};
use crate::world::{GO, World};

fn world(dialect: Dialect, mock: &Mock) -> World {
    let config = json!({"baseUrl": format!("{}/shops/", mock.url), "token": "$plugin:token"});
    World::new(dialect).with("ConfigMap", "shops", config).with("Secret", "plugin", json!({"token": "s3cret\n"}))
}

fn entry() -> Value {
    json!({"plugin": {"configMapRef": {"name": "shops"}, "input": {"parameters": {"region": "eu"}}}})
}

#[tokio::test]
async fn a_plugin_gets_the_token_and_the_input_and_its_rows_echo_the_input() {
    let mock = Mock::serve(|_| ok(json!({"output": {"parameters": [{"shop": {"id": 7}}]}}))).await;
    let nested = json!([{"shop": {"id": 7}, "generator": {"input": {"parameters": {"region": "eu"}}}}]);
    assert_eq!(world(GO, &mock).rows(&entry()).await, nested);
    let request = &mock.take()[0];
    assert_eq!((&*request.path, request.header("authorization")), ("/shops/api/v1/getparams.execute", "Bearer s3cret"));
    assert_eq!(request.body, json!({"applicationSetName": "shop", "input": {"parameters": {"region": "eu"}}}));
    let flat = json!([{"shop.id": "7", "generator.input.parameters.region": "eu"}]);
    assert_eq!(world(Simple, &mock).rows(&entry()).await, flat);
}

#[tokio::test]
async fn a_reply_that_is_not_a_list_of_rows_is_an_error_that_quotes_nothing() {
    for (status, body, words) in [
        (500, json!({"error": "s3cret"}), "answered 500 Internal Server Error"),
        (200, json!({}), "missing field `output`"),
        (200, json!({"output": {}}), "missing field `parameters`"),
        (200, json!({"output": {"parameters": ["s3cret"]}}), "a value has the wrong type"),
    ] {
        let mock = Mock::serve(move |_| reply(status, &[], body.clone())).await;
        let error = world(GO, &mock).pass(&entry()).await.rows.unwrap_err();
        assert!(error.contains(words) && !error.contains("s3cret"), "{error}");
    }
}

#[tokio::test]
async fn a_token_written_into_the_config_map_is_refused_unseen() {
    let mock = Mock::serve(|_| ok(json!({}))).await;
    let world = World::new(GO).with("ConfigMap", "shops", json!({"baseUrl": mock.url, "token": "s3cret"}));
    let error = world.pass(&entry()).await.rows.unwrap_err();
    assert_eq!(error, "plugin: ConfigMap argocd/shops: token must refer to a Secret, as $KEY or $SECRET:KEY");
    assert!(mock.take().is_empty());
}
