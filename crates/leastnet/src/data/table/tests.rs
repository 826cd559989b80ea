use proptest::prelude::*;

use super::*;
use crate::Samples;

fn read_with(bytes: &[u8], options: &TableOptions) -> Result<Samples> {
    Table::from_reader("t.csv", bytes, options)?.samples(&Selection::default())
}

fn read(text: &str) -> Result<Samples> {
    read_with(text.as_bytes(), &TableOptions::default())
}

fn cells(samples: &Samples) -> Vec<f64> {
    samples.rows().flatten().copied().collect()
}

const CELLS: [f64; 9] = [1.5, -2.0, 1234.5, 2.5, 3.0, 0.25, 4.0, 0.5, 7.0];

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let files = [
        "a,b,y\n1.5,-2,1234.5\n2.5,3,0.25\n4,0.5,7\n",
        "\u{feff}a,b,y\r\n1.5,-2,1234.5\r\n2.5,3,.25\r\n4,5e-1,7",
        "a,b,y\r1.5,-2,1234.5\r2.5,3,0.25\r4,0.5,7\r",
        "a;b;y;;\n1,5;-2;1.234,5;;\n2,5;3;0,25;;\n;;;;\n4;0,5;7;;\n;;;;\n",
        "sep=;\na;b;y\n1.5;-2;1234.5\n2.5;3;0.25\n4;0.5;7\n",
        "a\tb\ty\n1,5\t−2\t1 234,5\n2,5\t3\t0,25\n4\t0,5\t7\n",
        "  a    b   y\n 1.5 \t-2  1234.5 \n 2.5\t3  0.25\n\n 4 0.5 0.7D1\n",
        "# made today\n# a b y\n1.5 -2 1234.5\n# pause\n2.5 3 0.25\n4 0.5 7\n",
        "Probe 7 of 12\nData: a b y\n1.5 -2 1234.5\n2.5 3 0.25\n4 0.5 7\n",
        "Bench test,,\nRun,12,\n,,\n a , b ,\"y\"\n[V],mA,°C\n1.5,-2,\"1,234.5\"\n2.5,3,0.25\n4,0.5,7\nTotal,1.5,1241.75\nEnd of data,,\n",
        "\"a\",\"b\",\"y\"\n\"1\",1.5,-2,1234.5\n\"2\",2.5,3,0.25\n\"3\",4,0.5,7\n",
        ",a,b,y\n0,1.5,-2,1234.5\n1,2.5,3,0.25\n2,4,0.5,7\n",
        "room\ta\tb\ty\nRoom 101\t1.5\t-2\t1234.5\nRoom 102\t2.5\t3\t0.25\nRoom 103\t4\t0.5\t7\n",
        "a,b,y\nNA,1,2\n1.5,-2,1234.5\n2.5,3,0.25\n1,,2\na,b,y\n4,0.5,7\n",
        "| a | b | y |\n|---|---|---|\n| 1.5 | -2 | 1234.5 |\n| 2.5 | 3 | 0.25 |\n| 4 | 0.5 | 7 |\n",
    ];
    let utf16: Vec<u8> =
        "\u{feff}".encode_utf16().chain(files[0].encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in files.iter().map(|file| file.as_bytes()).chain([&utf16[..]]) {
        let shown = String::from_utf8_lossy(bytes);
        let samples =
            read_with(bytes, &TableOptions::default()).unwrap_or_else(|error| panic!("{error} for {shown}"));
        assert_eq!(cells(&samples), CELLS, "{shown}");
        assert_eq!([samples.input_names(), samples.target_names()].concat(), ["a", "b", "y"], "{shown}");
    }
}

#[test]
fn labelled_values_above_a_table_of_the_same_width_are_not_rows() {
    let samples =
        read("Part,X1\nOhms,10000\nBeta,3380\nScale, Celsius\n\nT,R\n-40,195.6\n0,27.2\n25,10\n").unwrap();
    assert_eq!((samples.len(), &samples.target_names()[0][..]), (3, "R"));
}

#[test]
fn a_file_without_a_header_gets_numbered_names() {
    let samples = read("A title\n1.5,-2,1234.5\n2.5,3,0.25\n4,0.5,7\n").unwrap();
    assert_eq!(
        (cells(&samples), samples.input_names()),
        (CELLS.to_vec(), &["c1".to_owned(), "c2".to_owned()][..])
    );
}

#[test]
fn bad_and_ambiguous_files_get_a_located_message() {
    let cases = [
        ("", "t.csv: it is empty"),
        ("a,b\n", "no rows of numbers"),
        ("a,b,y\r\n1,2,3\r\n\r\n4,5\r\n6,7,8\r\n", "line 4: this row has 2 fields"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1: this row has 2 fields"),
        ("a,y\n1,2\n3,4,5\n6,7\n", "line 3: this row has 3 fields"),
        ("a,y\n1,2\n3,4o\n5,6\n", "line 3: `4o` in column `y` is not a number"),
        ("a,y\n1,2\n3,4\n5,6o\n", "line 4: `6o`"),
        ("l,2\n3,4\n5,6\n", "line 1: `l`"),
        ("a,y\n1,2\nbroken,line\n5,6\n", "line 3"),
        ("a;y\n1;1,234\n2;2,345\n", "line 2: the comma in `1,234` could mark decimals or thousands"),
        ("a,y\n1,1e99\n2,3\n", "beyond ±3.4e38"),
        ("a,b,y\n0.5,2,3,4\n1.5,2,3,4\n", "the header has 3 names, but the rows have 4"),
        ("a,a,y\n1,2,3\n4,5,6\n", "both called `a`"),
        ("a,y\n1,cat\n2,dog\n", "`y` holds text"),
        ("y\n1\n2\n", "two columns"),
        ("PK\u{3}\u{4}\0\0", "not a text file"),
    ];
    for (text, expected) in cases {
        let message = read(text).map(|samples| cells(&samples)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn overrides_settle_what_is_ambiguous() {
    let with = |text: &str, options| cells(&read_with(text.as_bytes(), &options).unwrap());
    let default = TableOptions::default;
    assert_eq!(with("a;y\n1;1,234\n", TableOptions { decimal: Some(','), ..default() }), [1.0, 1.234]);
    assert_eq!(with("a;y\n1;1,234\n", TableOptions { decimal: Some('.'), ..default() }), [1.0, 1234.0]);
    assert_eq!(with("x,400\n1,2\n", TableOptions { header_line: Some(1), ..default() }), [1.0, 2.0]);
    let missing = vec!["-200".to_owned(), "err".to_owned()];
    assert_eq!(with("a;y\n1;-200,0\n2;0,5\n3;err\n", TableOptions { missing, ..default() }), [2.0, 0.5]);
}

#[test]
fn columns_are_found_by_name_or_position() {
    let select = |targets: &[&str]| {
        let selection =
            Selection { targets: targets.iter().map(ToString::to_string).collect(), ..Selection::default() };
        let text = "Speed,Thrust (lbf, out),y\n1,2,3\n";
        Table::from_reader("t.csv", text.as_bytes(), &TableOptions::default())?.samples(&selection)
    };
    assert_eq!(cells(&select(&["speed"]).unwrap()), [2.0, 3.0, 1.0]);
    assert_eq!(cells(&select(&["Thrust (lbf", " out)", "1"]).unwrap()), [3.0, 2.0, 1.0]);
    assert!(select(&["Sped"]).unwrap_err().to_string().contains("did you mean `Speed`?"));
}

#[test]
fn an_extract_is_drawn_from_the_whole_file() {
    let text: String = (0..10_000).map(|i| format!("{i},1\n")).collect();
    let table = Table::from_reader("t.csv", text.as_bytes(), &TableOptions::default()).unwrap();
    let samples = table.samples(&Selection { sample: Some(500), ..Selection::default() }).unwrap();
    let mean = samples.rows().map(|row| row[0]).sum::<f64>() / 500.0;
    assert!(samples.len() == 500 && (mean - 5000.0).abs() < 400.0, "{mean}");
}

proptest! {
    #![proptest_config(crate::reference::seeded(1000))]

    #[test]
    fn numbers_survive_every_separator(rows in prop::collection::vec([-1e6..1e6, -1.0..1.0, 0.0..1e-9], 1..30), separator in "[,;\t |]", header: bool) {
        let line = |row: &[f64; 3]| row.map(|value| format!("{value:?}")).join(&separator) + "\n";
        let text = if header { ["a", "b", "y\n"].join(&separator) } else { String::new() } + &rows.iter().map(line).collect::<String>();
        prop_assert_eq!(cells(&read(&text).unwrap()), rows.concat());
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "[0-9ab,;.\t \n\"#(|-]{0,40}") {
        if let Ok(samples) = read(&text) {
            prop_assert!(samples.rows().flatten().all(|value| value.is_finite()));
        }
    }
}
