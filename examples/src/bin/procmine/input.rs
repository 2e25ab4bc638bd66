//! The log and the model that the flags ask for.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::text;

use crate::log::Log;
use crate::model::Model;
use crate::options::Options;
use crate::{footprint, orders};

/// Reads both, or makes them up. Fails if there is no room to mine the log.
pub fn load(device: &Device, options: &Options) -> Result<(Log, Option<Model>)> {
    let (input, model) = (options.input.as_deref(), options.model.as_deref());
    let log = match input {
        Some(path) => {
            let log = text::read(path, |text| {
                Log::parse(text, &options.columns, &options.times)
            })?;
            footprint::check_mining(device, log.events.len())?;
            log
        }
        None => {
            footprint::check_mining(device, orders::MOST_EVENTS * options.orders as usize)?;
            orders::log(options.orders)
        }
    };
    let model = match (model, input) {
        (Some(path), _) => Some(text::read(path, |text| Model::parse(text, &log))?),
        (None, None) => Some(Model::parse(orders::MODEL, &log)?),
        (None, Some(_)) => None,
    };
    Ok((log, model))
}
