use proptest::prelude::*;

use super::*;
use crate::{Meaning, Result, Samples};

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
        ("2 2 1\n0 0\n1\n0 1\n", "line 1: it starts as a FANN file of 2 pairs"),
        ("when,y\n2024-01-01,1\n2024-01-02,2\n", "`when` is left out (timestamp), unless --inputs names it"),
        ("x,1,2,3\n1,5,6,7\n2,5,6,7\n3,5,6o,7\n4,5,6,7\n", "line 4: `6o` in field 3"),
        ("x,1,2,3\n1,5,6,7\n2,5,6,7\n3o,5,6,7\n4,5,6,7\n", "line 4: `3o` in field 1"),
        ("y\n1\n2\n", "two columns"),
        ("PK\u{3}\u{4}\0\0", "not a readable .xlsx"),
        ("GIF89a\0\0", "not a text file"),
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

fn names(list: &[&str]) -> Vec<String> {
    list.iter().map(ToString::to_string).collect()
}

fn select(text: &str, options: TableOptions, selection: Selection) -> Result<Samples> {
    Table::from_reader("t.csv", text.as_bytes(), &options)?.samples(&selection)
}

#[test]
fn windows_text_keeps_its_letters() {
    let samples =
        read_with(b"Temp\xe9rature (\xb0C);D\xe9bit (\xb5l)\r\n1,5;2\r\n", &TableOptions::default()).unwrap();
    assert_eq!([samples.input_names(), samples.target_names()].concat(), ["Température (°C)", "Débit (µl)"]);
}

#[test]
fn a_map_gives_a_row_for_each_entry() {
    let expected = [0.0, 10.0, 1.0, 0.0, 20.0, 2.0, 0.0, 40.0, 3.0, 0.5, 10.0, 4.0, 0.5, 40.0, 6.0];
    for text in [
        "default,10,20,40\n0,1,2,3\n0.5,4,,6\n",
        "Fuel map\n\n;10;20;40\n0;1;2;3\n0,5;4;NA;6\nEnd of map\n",
        "     10 20 40\n0    1  2  3\n0.5  4  ?  6\n",
        ",,rpm,,\n,,10,20,40\nload,0,1,2,3\n,0.5,4,,6\n",
    ] {
        assert_eq!(
            cells(&read(text).unwrap_or_else(|error| panic!("{error} for {text}"))),
            expected,
            "{text}"
        );
    }
    assert_eq!(read("load\\rpm,1,2,3\n1,4,5,6\n2,7,8,9\n").unwrap().input_names(), ["load", "rpm"]);
    let form = |form| TableOptions { form: Some(form), ..TableOptions::default() };
    assert_eq!(select("0,1,2\n1,3,4\n2,5,6\n", form(Form::Map), Selection::default()).unwrap().len(), 4);
    assert_eq!(read("0,1,2\n1,3,4\n2,5,6\n").unwrap().len(), 3);
    assert_eq!(read("a,b,c,y\n,1,2,3\n1,4,5,6\n2,7,8,9\n").unwrap().len(), 2);
}

#[test]
fn a_data_frame_without_names_is_not_a_map() {
    for text in
        [",0,1,2\n0,1.5,-2,1234.5\n1,2.5,3,0.25\n2,4,0.5,7\n", "0,1,2\n1.5,-2,1234.5\n2.5,3,0.25\n4,0.5,7\n"]
    {
        assert_eq!(cells(&read(text).unwrap()), CELLS, "{text}");
    }
}

#[test]
fn fann_pairs_are_rows_whose_outputs_are_the_targets() {
    for text in ["2 1 2\r\n0.5\r\n1 2 \r\n\r\n-1\r\n3 4\r\n", "2 1 2\n0.5 1 2\n-1 3 4"] {
        let samples = read(text).unwrap();
        assert_eq!((cells(&samples), samples.target_names().len()), (vec![0.5, 1.0, 2.0, -1.0, 3.0, 4.0], 2));
    }
    assert_eq!(read("5 1 2\n6 3 4\n").unwrap().len(), 2);
    assert!(read("2 2 1\n0 0\n1\n0 1o\n1\n").unwrap_err().to_string().contains("line 4: `1o`"));
}

#[test]
fn texts_that_recur_are_categories_whatever_their_order_or_case() {
    let text = "name,site,sex,lot,x,y\nAl,south,Male,A7,1,2\nBo,none,female,A7,2,3\nCy,south,MALE,A7,3,4\n\
                Di,NA,female,A7,4,5\nEd,east,male,A7,5,6\nFay,east,female,A7,6,7\nGus,south,female,A7,7,8\n";
    let samples = read(text).unwrap();
    assert_eq!((samples.input_names(), samples.skipped()), (&names(&["site", "sex", "x"])[..], 1));
    assert_eq!([0, 1].map(|at| samples.meanings()[at].labels().len()), [3, 2]);
    assert_eq!(cells(&samples)[..12], [2.0, 1.0, 1.0, 2.0, 1.0, 0.0, 2.0, 3.0, 2.0, 1.0, 3.0, 4.0]);
    let coded =
        Selection { categories: names(&["x"]), ignore: names(&["site", "sex"]), ..Selection::default() };
    assert_eq!(select(text, TableOptions::default(), coded).unwrap().meanings()[0].labels().len(), 7);
}

#[test]
fn a_table_may_hold_no_number_at_all() {
    let rows = "sunny;high;no\nrain;low;yes\nsunny;low;yes\nrain;high;no\n";
    for (text, target) in [(format!("Weather\nsky;wind;play\n{rows}"), "play"), (rows.into(), "c3")] {
        let samples = read(&text).unwrap();
        assert_eq!(
            (&samples.target_names()[0][..], &cells(&samples)[..6]),
            (target, &[1.0, 0.0, 0.0, 0.0, 1.0, 1.0][..])
        );
    }
}

#[test]
fn ids_and_clocks_are_left_out_but_an_axis_is_not() {
    let inputs = |name: &str, first: u64, step: u64| {
        let rows: String = (0..30).map(|i| format!("{},{},{}\n", first + i * step, i % 7, i % 5)).collect();
        read(&format!("{name},x,y\n{rows}")).unwrap().input_names().len()
    };
    for (name, first, step) in
        [("PassengerId", 90, 3), ("Sample No.", 1, 1), ("#", 1, 1), ("timestamp", 1_700_000_000, 60)]
    {
        assert_eq!(inputs(name, first, step), 1, "{name}");
    }
    for (name, first, step) in
        [("adc", 0, 1), ("time", 0, 1), ("Reynolds number", 1000, 500), ("Acid", 1, 1), ("NO", 4, 2)]
    {
        assert_eq!(inputs(name, first, step), 2, "{name}");
    }
}

#[test]
fn a_named_timestamp_becomes_seconds() {
    let seconds = |cells: &[&str], dates| {
        let rows: String = cells.iter().map(|cell| format!("{cell};1\n")).collect();
        let named = Selection { inputs: names(&["t"]), ..Selection::default() };
        select(&format!("t;y\n{rows}"), TableOptions { dates, ..TableOptions::default() }, named)
            .map(|samples| samples.row(0)[0])
    };
    // From `date -u -d '2024-03-13 18:30' +%s`.
    for text in [
        "2024-03-13 18:30:00",
        "2024-03-13T20:30:00+02:00",
        "2024-03-13T18:30:00.000Z",
        "13/03/2024 18:30",
        "3/13/24 6:30 PM",
        "13.03.2024 18.30.00",
        "13-Mar-2024 18:30",
        "March 13, 2024 18:30",
    ] {
        assert_eq!(
            seconds(&[text; 2], None).unwrap_or_else(|error| panic!("{error}")),
            1_710_354_600.0,
            "{text}"
        );
    }
    assert_eq!(seconds(&["18:30:01.5"], None).unwrap(), 66_601.5);
    assert!(seconds(&["01/02/1970"], None).unwrap_err().to_string().contains("--dates"));
    assert_eq!(seconds(&["01/02/1970"], Some(DateOrder::Mdy)).unwrap(), 86_400.0);
    assert_eq!(seconds(&["01/02/1970", "13/02/1970"], None).unwrap(), 31.0 * 86_400.0);
}

#[test]
fn a_marker_of_gaps_stops_the_run_and_honest_piles_do_not() {
    let with = |ordinary: fn(f64) -> f64, pile: f64, options: TableOptions| {
        let rows: String = (0..60)
            .map(|i| format!("{},{i}\n", if i % 9 == 0 { pile } else { ordinary(i.into()) }))
            .collect();
        select(&format!("x,y\n{rows}"), options, Selection::default())
    };
    type Pile = (fn(f64) -> f64, f64);
    let default = TableOptions::default;
    let markers: [Pile; 5] = [
        (|i| i, -200.0),
        (|i| 400.0 + 30.0 * i, -200.0),
        (|i| 10.0 * i, 999.0),
        (|i| i % 2.0, -9999.0),
        (|i| i - 30.0, 850.0),
    ];
    for (ordinary, pile) in markers {
        let message = with(ordinary, pile, default()).unwrap_err().to_string();
        assert!(message.contains(&format!("--missing {pile}")) && message.contains("--keep"), "{message}");
        assert_eq!(with(ordinary, pile, TableOptions { keep: vec![pile], ..default() }).unwrap().len(), 60);
        assert_eq!(
            with(ordinary, pile, TableOptions { missing: vec![pile.to_string()], ..default() })
                .unwrap()
                .skipped(),
            7
        );
    }
    let piles: [Pile; 5] = [
        (|i| 1000.0 + i, 0.0),
        (|i| i, 60.0),
        (|i| i % 3.0, 50.0),
        (|i| 10_f64.powf(i % 12.0), 1e12),
        (|i| i, -1.0),
    ];
    for (ordinary, pile) in piles {
        assert_eq!(with(ordinary, pile, default()).unwrap().meanings()[0], Meaning::Number, "{pile}");
    }
}

proptest! {
    #![proptest_config(crate::reference::seeded(5000))]

    #[test]
    fn numbers_survive_every_separator(rows in prop::collection::vec([-1e6..1e6, -1.0..1.0, 0.0..1e-9], 1..30), separator in "[,;\t |]", header: bool) {
        let line = |row: &[f64; 3]| row.map(|value| format!("{value:?}")).join(&separator) + "\n";
        let text = if header { ["a", "b", "y\n"].join(&separator) } else { String::new() } + &rows.iter().map(line).collect::<String>();
        prop_assert_eq!(cells(&read(&text).unwrap()), rows.concat());
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "[0-9ab,,;.:/\t  \n\n\"#(|-]{0,60}") {
        if let Ok(samples) = read(&text) {
            prop_assert!(samples.rows().flatten().all(|value| value.is_finite()));
        }
    }
}
