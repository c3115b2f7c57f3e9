//! Tells a catalog's image from its files.

use std::fs;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use super::name::{self, SourceName};
use super::saved_image::Saved;
use super::{ImageFolder, Loader, archive, catalog_image, is_oci_layout, read_head, unreadable};
use crate::finding::Error;

const STDIN: &str = "<stdin>";

/// What the name of a catalog turned out to stand for.
pub(crate) enum CatalogSource<'s> {
    Image(ImageFolder),
    /// What findings call the documents, and their text.
    Stream(&'static str, Box<dyn Read>),
    /// A folder or a file that holds no image.
    OnDisk(&'s Path),
}

impl Loader {
    pub(crate) fn open_catalog<'s>(&self, source: &'s Path) -> Result<CatalogSource<'s>, Error> {
        match SourceName::parse(source) {
            SourceName::Stdin => open_stdin(),
            SourceName::Registry(name) => {
                let folder = self.pull_as(name, catalog_image::read)?;
                Ok(CatalogSource::Image(folder))
            }
            SourceName::Path { path, tag } => match saved_image(path, tag)? {
                Some(folder) => Ok(CatalogSource::Image(folder)),
                None => Ok(CatalogSource::OnDisk(path)),
            },
        }
    }
}

fn open_stdin() -> Result<CatalogSource<'static>, Error> {
    let head = read_head(STDIN, io::stdin())?;
    let is_archive = archive::is_archive(&head);
    // Standard input cannot be rewound, so the head is put back in front of the rest.
    let whole = Cursor::new(head).chain(io::stdin());
    if !is_archive {
        return Ok(CatalogSource::Stream(STDIN, Box::new(whole)));
    }
    let folder = catalog_image::from_archive_stream(STDIN, &mut BufReader::new(whole))?;
    Ok(CatalogSource::Image(folder))
}

/// The catalog's folder, if the path is an OCI layout or an archive.
fn saved_image(path: &Path, tag: Option<&str>) -> Result<Option<ImageFolder>, Error> {
    let label = path.display().to_string();
    let metadata = fs::metadata(path).map_err(|error| name::not_found(&label, &error))?;
    if is_oci_layout(path) {
        let layout = Saved::new(&label, &path);
        return layout.read_layout(tag, catalog_image::read).map(Some);
    }
    if !metadata.is_file() {
        return Ok(None);
    }
    let file = fs::File::open(path).map_err(|error| unreadable(&label, &error))?;
    if !archive::is_archive(&read_head(&label, &file)?) {
        return Ok(None);
    }
    catalog_image::from_archive_file(&label, file, tag).map(Some)
}
