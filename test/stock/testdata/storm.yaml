########### A site's file, as it stands beside a standalone cluster
 storm.zookeeper.servers:
     - "127.0.0.1"
 storm.zookeeper.port: ZOOKEEPER_PORT
 storm.zookeeper.root: "/jstorm"
 storm.local.dir: "%JSTORM_HOME%/data"

# nimbus.host: "retired"
 nimbus.host: "master-1"
 nimbus.childopts: "-Xms4g -Xmx4g"
 nimbus.topology.validator: "com.example.Validator"
 supervisor.slots.ports:
    - 6800
    - 6801
 supervisor.enable.cgroup: yes

 topology.message.timeout.secs: 77
 topology.debug: no
 drpc.servers:
    - "drpc-1"
    - "drpc-2"
