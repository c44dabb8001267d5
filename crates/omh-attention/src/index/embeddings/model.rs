//! Runs a BERT model on the processor.

use std::fs;
use std::path::Path;

use candle_core::{D, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::bert::{BertModel, Config, DTYPE};
use tokenizers::{PaddingParams, Tokenizer, TruncationParams};
use xxhash_rust::xxh3::xxh3_64;

use crate::index::fault::Fault;

pub(super) const FILES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// How much of a text the model reads.
pub(super) const MOST_TOKENS: usize = 96;

pub(super) struct Model {
    bert: BertModel,
    tokenizer: Tokenizer,
    /// Differs between models whose vectors cannot be compared.
    pub(super) fingerprint: u64,
    pub(super) dimensions: usize,
}

impl Model {
    pub(super) fn load(folder: &Path) -> Result<Self, Fault> {
        let [config, tokenizer, weights] = FILES.map(|name| {
            fs::read(folder.join(name))
                .map_err(|cause| format!("{}: {cause}", folder.join(name).display()))
        });
        let config: Config = serde_json::from_slice(&config?)?;
        let mut tokenizer = Tokenizer::from_bytes(tokenizer?)?;
        let truncation = TruncationParams { max_length: MOST_TOKENS, ..Default::default() };
        tokenizer.with_padding(Some(PaddingParams::default())).with_truncation(Some(truncation))?;
        let weights = weights?;
        let fingerprint = xxh3_64(&weights);
        let bert = BertModel::load(
            VarBuilder::from_buffered_safetensors(weights, DTYPE, &Device::Cpu)?,
            &config,
        )?;
        Ok(Self { bert, tokenizer, fingerprint, dimensions: config.hidden_size })
    }

    /// For each text, the mean of its tokens' vectors, scaled to length 1.
    pub(super) fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, Fault> {
        let encodings = self.tokenizer.encode_batch(texts, true)?;
        let rows = |row: fn(&tokenizers::Encoding) -> &[u32]| {
            Tensor::new(encodings.iter().map(row).collect::<Vec<_>>(), &Device::Cpu)
        };
        let (ids, mask) = (rows(|one| one.get_ids())?, rows(|one| one.get_attention_mask())?);
        let tokens = self.bert.forward(&ids, &ids.zeros_like()?, Some(&mask))?;
        let sum = tokens.broadcast_mul(&mask.to_dtype(DTYPE)?.unsqueeze(2)?)?.sum(1)?;
        Ok(sum.broadcast_div(&sum.sqr()?.sum_keepdim(D::Minus1)?.sqrt()?)?.to_vec2()?)
    }
}
