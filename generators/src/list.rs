//! `list`: rows written out in the set.

use appset_crds::ListGenerator;
use appset_formats::yaml;
use async_trait::async_trait;
use serde_json::{Map, Value};

use crate::row::{Shape, list_of_maps};
use crate::{Error, Generator, Row, Rows, Scope};

#[async_trait]
impl Generator for ListGenerator {
    async fn generate(&self, scope: &Scope<'_>) -> Result<Rows, Error> {
        let elements = list_of_maps(self.elements.clone().into()).map_err(|error| error.at("elements"))?;
        let lacks_map = |element: &Map<_, Value>| element.get("values").is_some_and(|values| !values.is_object());
        if let Some(index) = elements.iter().position(lacks_map).filter(|_| scope.shape() == Shape::Flat) {
            return Err(Error::invalid("expected a map").at(format!("elements[{index}].values")));
        }
        let mut rows: Vec<Row> = (0..)
            .zip(elements)
            .map(|(index, element)| Row::from_data(format!("elements[{index}]"), element, scope.shape()))
            .collect();

        if !self.elements_yaml.is_empty() {
            let text = self.elements_yaml.clone();
            let parsed = scope.compute(move |set, _| {
                list_of_maps(yaml::first_document(&text, &set.yaml_limits).map_err(Error::invalid)?)
            });
            let elements = parsed.await.map_err(|error| error.at("elementsYaml"))?;
            // Argo CD does not flatten these, in any dialect.
            rows.extend(
                (0..).zip(elements).map(|(index, element)| Row::new(format!("elementsYaml[{index}]"), element)),
            );
        }
        Ok(rows.into())
    }
}
