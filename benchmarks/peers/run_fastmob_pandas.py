"""fastmob's three stages on pandas tables, for timing: run_fastmob_pandas.py RECORDS.parquet OUT.parquet"""

import sys

import fastmob
import pandas as pd

source, out = sys.argv[1:]
names = {"user_id": "uid", "time": "datetime", "lat": "lat", "lon": "lng"}
fixes = pd.read_parquet(source, columns=list(names)).rename(columns=names).dropna()
locations, stays = fastmob.Positionfixes(fixes).generate_staypoints().generate_user_locations()
locations.identify(stays).df.to_parquet(out)
