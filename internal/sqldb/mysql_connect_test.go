package sqldb

import "testing"

func TestMySQLBeforeEightAndMariaDBAreRefused(t *testing.T) {
	for version, fits := range map[string]bool{
		"": false, "5.7.44-log": false, "10.11.19-MariaDB-0+deb12u1": false, "5.5.5-10.6.4-MariaDB": false,
		"8.0.11-TiDB-v8.5.0": true, "8.0.36-28": true, "8.4.3": true, "9.6.0": true, "26.7.0": true,
	} {
		if err := checkMySQLVersion(version); (err == nil) != fits {
			t.Errorf("%q gave %v", version, err)
		}
	}
}
