# Repeats each run of the programs in mpi/ over each network, for one ABI. `ctest -C networks` has them all.

set(LOOPBACK_NETWORKS ofi ofi-current ucx ucx-current cxi verbs efa ucx-strict)
set(CLUSTER_NETWORKS ofi ucx cxi)
# Without shared memory, a larger job spends minutes on its connections.
set(MOST_LOOPBACK_RANKS 16)

# The cross-section that every run of ctest includes.
set(QUICK_NETWORK_TESTS
    network/ofi/pt2pt/n2
    network/ofi-current/traffic/n2
    network/ofi-current/sessions/n2,ifss
    network/ofi-current/first_contacts/n12,--survive
    network/cxi/traffic/n3,KEEL_UNEXPECTED_BYTES=4K
    network/verbs/random_types/n2
    network/efa/traffic/n2,threads
    network/hosts-ofi/comm_construct/n7
    network/hosts-ofi/file_sharing/n4
    network/ucx/file_sharing/n3,--survive,deaths
    network/hosts-ucx/intercomm/n7
    network/hosts-ofi/coll_same_bits/n9
    network/hosts-cxi/coll_calls/n5)

# Spreads the ranks over four hosts, or over two if they are few: 7 become 1, 3, 2 and 1.
function(spread_unevenly ranks result)
  if(ranks LESS 5)
    math(EXPR second "${ranks} - 1")
    set(${result} nid0001:1,nid0002:${second} PARENT_SCOPE)
    return()
  endif()
  math(EXPR first "1 + ${ranks} / 10")
  math(EXPR third "${ranks} / 3")
  math(EXPR second "${ranks} - ${first} - ${third} - 1")
  set(${result} nid0001:${first},nid0002:${second},nid0003:${third},nid0004:1 PARENT_SCOPE)
endfunction()

function(add_network_test test environment)
  if(NOT test IN_LIST QUICK_NETWORK_TESTS)
    set(only CONFIGURATIONS networks)
  endif()
  # A cluster has a history of nodes of its own.
  if(NOT test MATCHES "^network/hosts-")
    list(APPEND environment ${OWN_HISTORY})
  endif()
  add_test(NAME ${test} ${only} COMMAND ${ARGN})
  set_tests_properties(${test} PROPERTIES TIMEOUT 300 LABELS network
                       ENVIRONMENT "TREE=${PROJECT_BINARY_DIR};${environment}")
endfunction()

# The further arguments are the program's.
function(add_network_runs name variant ranks options environment)
  if(ranks EQUAL 1)
    return()
  endif()
  set(tools ${PROJECT_SOURCE_DIR}/tools)
  set(launch $<TARGET_FILE:keel> run -n ${ranks} ${options})
  set(program $<TARGET_FILE:mpich_${name}> ${ARGN})
  set(loopback_networks ${LOOPBACK_NETWORKS})
  set(cluster_networks ${CLUSTER_NETWORKS})
  file(STRINGS mpi/${name}.c shuns_strict_fabric REGEX "^ \\* No strict fabric: ")
  if(shuns_strict_fabric)
    list(REMOVE_ITEM loopback_networks cxi verbs efa)
    list(REMOVE_ITEM cluster_networks cxi)
  endif()
  # A run on made-up hardware is about the ranks that share a node's memory, and on loopback none do.
  if(ranks LESS_EQUAL MOST_LOOPBACK_RANKS AND NOT environment MATCHES HWLOC_SYNTHETIC)
    foreach(network ${loopback_networks})
      add_network_test(network/${network}/${name}/${variant} "${environment}"
                       ${tools}/on-network ${network} ${launch} ${program})
    endforeach()
  endif()
  file(STRINGS mpi/${name}.c needs_one_node REGEX "^ \\* One node: ")
  if(needs_one_node)
    return()
  endif()
  spread_unevenly(${ranks} hosts)
  foreach(network ${cluster_networks})
    add_network_test(network/hosts-${network}/${name}/${variant} "${environment}"
                     ${tools}/cluster -- ${tools}/on-network ${network} ${launch} -w ${hosts} ${program})
  endforeach()
endfunction()

add_network_test(network/flood-40-hosts "FLOOD_HOSTS=40;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/system"
                 Python3::Interpreter -B -m unittest -v test_network_flood)
set_tests_properties(network/flood-40-hosts PROPERTIES RUN_SERIAL ON TIMEOUT 900)
