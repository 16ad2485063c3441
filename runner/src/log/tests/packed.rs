//! Compressed logs, workbooks and Parquet files.

use std::io::Write;

use flate2::write::GzEncoder;

use super::*;

const FLAGS: &str = "--signal temp --time time --horizon 60s";
const TABLE: &str = "time,power,on,temp\n2025-03-14 23:59:00,700,true,20.1\n2025-03-15 00:00:00,,false,-0.3\n2025-03-15 00:01:00.25,0,true,21\n";

/// `TABLE` as `runner/fixtures/packed/make.py` has other programs write it.
const WORKBOOK: &[u8] = include_bytes!("../../../fixtures/packed/table.xlsx");
const PARQUET: [&[u8]; 3] = [
    include_bytes!("../../../fixtures/packed/snappy.parquet"),
    include_bytes!("../../../fixtures/packed/zstd.parquet"),
    include_bytes!("../../../fixtures/packed/gzip.parquet"),
];

fn load(bytes: &[u8], flags: &str) -> Result<Loaded> {
    load_from(
        vec![source(bytes)],
        &LogArgs::parse(flags.split_whitespace())?,
    )
}

fn refusal(bytes: &[u8], flags: &str) -> String {
    format!("{:#}", load(bytes, flags).err().expect("it is refused"))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn packed_files_give_the_rows_of_their_table() {
    let twin = read(TABLE, FLAGS);
    let (start, end) = TABLE.as_bytes().split_at(30);
    let appended = [gzip(start), gzip(end)].concat();
    for bytes in [&appended, WORKBOOK].into_iter().chain(PARQUET) {
        let loaded = load(bytes, &format!("{FLAGS} --sheet data")).unwrap();
        assert_eq!(readings(&loaded), readings(&twin));
        assert_eq!(events(&loaded, |event| event), events(&twin, |event| event));
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(bytes).unwrap();
        let later = followed(Source::open(file.path()).unwrap(), &loaded.columns);
        assert_eq!(later.unwrap().0, readings(&twin));
    }
}

#[test]
fn a_workbook_of_several_sheets_and_a_cut_file_are_refused() {
    assert!(refusal(WORKBOOK, FLAGS).contains("--sheet: `Notes`, `Data`"));
    for bytes in [&gzip(TABLE.as_bytes()), WORKBOOK, PARQUET[0]] {
        assert!(refusal(&bytes[..bytes.len() - 9], FLAGS).contains("cannot read it as"));
    }
}

#[test]
fn a_file_that_expands_past_the_limit_is_refused() {
    let bomb = gzip(&vec![b'1'; 1 << 20]).repeat(100);
    assert!(refusal(&bomb, FLAGS).contains("limit of 64 MiB plus 100 times"));
}
