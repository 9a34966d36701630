milters=$(postconf -h smtpd_milters)
ours='{ inet:127.0.0.1:7830, default_action=accept }'
case $milters in
*"$ours"*) ;;
*) postconf -e "smtpd_milters = $milters $ours" ;;
esac
