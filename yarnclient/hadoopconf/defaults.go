package hadoopconf

import "cmp"

// defaults holds those of Hadoop's built-in values that an application needs.
// They are the same from 2.10 to 3.5.
var defaults = map[string]string{
	"fs.defaultFS":                   "file:///",
	"hadoop.rpc.protection":          "authentication",
	"hadoop.security.authentication": "simple",

	"hadoop.security.token.service.use_ip": "true",

	"yarn.http.policy":            "HTTP_ONLY",
	"yarn.log-aggregation-enable": "false",

	"yarn.nodemanager.elastic-memory-control.enabled": "false",
	"yarn.nodemanager.pmem-check-enabled":             "true",
	"yarn.nodemanager.resource.memory.enabled":        "false",
	"yarn.nodemanager.resource.memory.enforced":       "true",
	"yarn.nodemanager.vmem-check-enabled":             "true",
	"yarn.nodemanager.vmem-pmem-ratio":                "2.1",

	"yarn.resourcemanager.address":           "${yarn.resourcemanager.hostname}:8032",
	"yarn.resourcemanager.am.max-attempts":   "2",
	"yarn.resourcemanager.ha.enabled":        "false",
	"yarn.resourcemanager.hostname":          "0.0.0.0",
	"yarn.resourcemanager.recovery.enabled":  "false",
	"yarn.resourcemanager.scheduler.address": "${yarn.resourcemanager.hostname}:8030",

	"yarn.scheduler.maximum-allocation-mb":     "8192",
	"yarn.scheduler.maximum-allocation-vcores": "4",
	"yarn.scheduler.minimum-allocation-mb":     "1024",
	"yarn.scheduler.minimum-allocation-vcores": "1",
}

// renamed maps deprecated keys to their successors. Either name sets and gets the value.
var renamed = map[string]string{
	"dfs.federation.nameservices": "dfs.nameservices",
	"fs.default.name":             "fs.defaultFS",
}

func currentName(key string) string { return cmp.Or(renamed[key], key) }
