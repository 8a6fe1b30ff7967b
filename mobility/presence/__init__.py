"""From records to intervals at a location, with a file for each kind of sensor."""
