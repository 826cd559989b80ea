//! The numbers of an ONNX tensor, wherever it keeps them.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use crate::MOST_PARAMETERS;
use crate::onnx::{DOUBLE, FLOAT, INT32, INT64, Tensor};

impl Tensor {
    /// `folder` holds the model's file.
    pub(super) fn numbers(&self, folder: &Path) -> Result<Vec<f64>, String> {
        let name = &self.name;
        let count =
            self.dims.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.try_into().ok()?));
        let count = count
            .filter(|&count| count <= MOST_PARAMETERS)
            .ok_or_else(|| format!("the tensor `{name}` has more than {MOST_PARAMETERS} numbers"))?;
        let outside = self.external(folder, 8 * count as u64)?;
        let raw = outside.as_ref().unwrap_or(&self.raw_data);
        let mut numbers: Vec<f64> = match self.data_type {
            FLOAT => decode(raw, f32::from_le_bytes, &self.float_data).map(f64::from).collect(),
            DOUBLE => decode(raw, f64::from_le_bytes, &self.double_data).collect(),
            INT32 => decode(raw, i32::from_le_bytes, &self.int32_data).map(f64::from).collect(),
            INT64 => decode(raw, i64::from_le_bytes, &self.int64_data).map(|number| number as f64).collect(),
            code => {
                return Err(format!(
                    "the tensor `{name}` has the element type {code}; export the net in float32"
                ));
            }
        };
        if outside.is_some() {
            numbers.truncate(count);
        }
        if numbers.len() == count {
            Ok(numbers)
        } else {
            Err(format!("the tensor `{name}` has {} of its {count} numbers", numbers.len()))
        }
    }

    /// Up to `most` bytes of data that is kept in another file. A model may only name one beside itself.
    fn external(&self, folder: &Path, most: u64) -> Result<Option<Vec<u8>>, String> {
        let entry = |key| self.external_data.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        let Some(location) = entry("location") else { return Ok(None) };
        let (path, mut bytes) = (folder.join(location), Vec::new());
        if Path::new(location).file_name() != Some(location.as_ref()) || path.is_symlink() || !path.is_file()
        {
            return Err(format!(
                "its weights are in `{location}`, which must be an ordinary file in the same folder"
            ));
        }
        let offset = entry("offset").and_then(|offset| offset.parse().ok()).unwrap_or(0);
        File::open(&path)
            .and_then(|mut file| {
                file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(most).read_to_end(&mut bytes))
            })
            .map_err(|cause| format!("cannot read its weights in `{location}`: {cause}"))?;
        Ok(Some(bytes))
    }
}

/// A tensor has either raw bytes or a typed list.
fn decode<T: Copy, const N: usize>(
    raw: &[u8],
    from_bytes: fn([u8; N]) -> T,
    listed: &[T],
) -> impl Iterator<Item = T> {
    raw.as_chunks().0.iter().copied().map(from_bytes).chain(listed.iter().copied())
}
